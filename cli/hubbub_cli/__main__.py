"""Sets the process up, before anything heavy is imported, and runs the command."""

import atexit
import gc
import os

from hubbub_cli.main import main


def run() -> None:
    # Our matrices are small. BLAS threads only spin, and take cores from the other workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make no garbage, yet searching them, then and at exit, is a third of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
