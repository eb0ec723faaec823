# SPDX-License-Identifier: GPL-2.0
"""python3 -m suite run|demo|survey [ARGUMENT...]"""

import sys

from . import demo, run, survey
from .model import BenchError

try:
    sys.exit({"run": run.main, "demo": demo.main, "survey": survey.main}[sys.argv.pop(1)]())
except (BenchError, OSError) as error:
    sys.exit(f"bench: {error}")
except KeyboardInterrupt:
    sys.exit(130)
