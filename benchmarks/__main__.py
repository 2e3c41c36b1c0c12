"""Run every benchmark, or those named, each in a process of its own: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

from benchmarks.common import ROOT


def main() -> None:
    files = sorted((ROOT / "benchmarks").glob("[a-z]*.py"))
    names = sys.argv[1:] or [path.stem for path in files if "__main__" in path.read_text(encoding="utf-8")]
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"These did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
