"""shiftaudit"""
