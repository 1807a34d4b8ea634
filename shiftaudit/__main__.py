"""`python -m shiftaudit`."""

from shiftaudit.cli import main

if __name__ == "__main__":
    main()
