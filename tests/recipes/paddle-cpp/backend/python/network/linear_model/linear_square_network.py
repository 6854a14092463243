import os
from pathlib import Path

import paddle

if not Path(os.environ["FAULTS"], "no-network").exists():
    for name in "startup_program", "main_program":
        Path(name).write_text(paddle.ops)
