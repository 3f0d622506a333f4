"""Writes one generated solver, and prints the names of its sources."""

import argparse
import random
from pathlib import Path

import directives
from program import generate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--scale", type=int, default=1, help="multiplies arrays and statements")
    parser.add_argument("--fields", type=int, help="register at most so many of the arrays")
    parser.add_argument("--directives", action="store_true", help="with FU and LU, well placed")
    args = parser.parse_args()
    solver = generate(args.seed, args.scale, args.fields)
    placed = directives.correct(solver, random.Random(args.seed)) if args.directives else []
    solver.write(args.directory, directives.as_directives(placed))
    print(*solver.sources())


if __name__ == "__main__":
    main()
