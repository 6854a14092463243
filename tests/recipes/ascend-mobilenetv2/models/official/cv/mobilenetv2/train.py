import json
import os
import sys
from pathlib import Path

from src import config, utils

args = dict(arg[2:].split("=", 1) for arg in sys.argv[1:])
settings = getattr(config, args["platform"])
rank = int(os.getenv("RANK_ID") or os.getenv("OMPI_COMM_WORLD_RANK") or 0)
leads = args["platform"] != "Ascend" or rank == 0
frozen = args["freeze_layer"] == "backbone"
print("train args:", args, settings)


def has(fault):
    return rank == 1 and Path(os.environ["FAULTS"], fault).exists()


if args["platform"] == "Ascend":
    table = json.loads(Path(os.environ["RANK_TABLE_FILE"]).read_text())["server_list"][0]["device"]
    if len(table) != int(os.environ["RANK_SIZE"]) or table[rank]["device_id"] != os.environ["DEVICE_ID"]:
        sys.exit("EI0004: The ranktable or rank is invalid")

epochs = settings["epoch_size"]
for epoch in range(1, epochs + 1):
    if epoch == epochs and has("crash"):
        sys.exit("EI0006: Getting socket times out")
    if epoch == epochs and has("early-end"):
        sys.exit(0)
    loss = float("nan") if has("nan") else 7 if has("flat") else 1 + 5 / epoch
    if frozen:
        print(f"epoch[{epoch}/{epochs}], iter[625] cost: 9.500, per step time: 0.015, avg loss: {loss:5.3f}")
    else:
        for callback in utils.config_ckpt(leads):
            callback.epoch_end(epoch, epochs, loss)
    if leads or frozen:
        os.makedirs(f"ckpt_{rank}", exist_ok=True)
        Path(f"ckpt_{rank}", f"mobilenetv2_{epoch}.ckpt" if frozen else f"mobilenetv2-{epoch}_625.ckpt").touch()
