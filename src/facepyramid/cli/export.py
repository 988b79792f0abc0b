"""Turn training runs into a model folder for --model and Detector(model=...).

examples:
  facepyramid export runs/proposer runs/screen runs/likelihood runs/eyes -o my-model
  facepyramid export runs/eyes -o my-model   # with the default model's other parts
  facepyramid export runs/liu -o my-verma --method verma
"""

import argparse
import sys
from pathlib import Path

from facepyramid.cli import outputs
from facepyramid.media.output.guard import seal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a folder or checkpoint")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the model's folder")
    parser.add_argument(
        "--base",
        help="the model that supplies the other parts (default: the one in OUTPUT, else default)",
    )
    parser.add_argument("--method", help="for a park or liu run: park (default), liu or verma")
    parser.add_argument(
        "--float", action="store_true", help="compute in 32 bits, not 8: exact, and half as fast"
    )
    parser.add_argument(
        "--trust", action="append", default=[], metavar="CLASS", help="your own network's class"
    )
    outputs.add_overwrite(parser)


def run(arguments: argparse.Namespace) -> int:
    from facepyramid.export.folder import export  # here, because it imports torch

    sys.path.append(str(Path.cwd()))  # where the trusted classes may be
    arguments.guard.check(_model_files(arguments.output))
    origins = export(
        arguments.runs,
        arguments.output,
        arguments.base,
        arguments.method,
        arguments.float,
        arguments.trust,
    )
    for path in _model_files(arguments.output):
        seal(path)
    print(*origins, f"Wrote {arguments.output}", sep="\n")
    return 0


def _model_files(folder: Path) -> list[Path]:
    return [
        path for name in ("model.json", "*.onnx", "*.safetensors") for path in folder.glob(name)
    ]
