"""Run every benchmark, or the named ones, each in a process of its own."""

import subprocess
import sys

from benchmarks.measuring import DATA

SPEED = ("features", "gabor", "decoding", "siglip", "duplicates", "collection", "review")
WHOLE_COMMANDS = ("sorting", "training", "serving", "site")
ACCURACY = ("faces", "cropping", "orientation", "following", "themes", "accuracy")

if not DATA.is_dir():
    sys.exit(f"The benchmarks need real cards in {DATA}. FELDPOST_BENCHMARK_DATA names another place.")
failed = []
for name in sys.argv[1:] or (*SPEED, *WHOLE_COMMANDS, *ACCURACY):
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"These stopped with an error: {', '.join(failed)}" if failed else 0)
