import sys

from facepyramid.cli import command

if __name__ == "__main__":
    sys.exit(command())
