"""Simulations with a known truth: python -m benchmarks.accuracy.NAME"""
