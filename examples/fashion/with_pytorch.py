"""One rank of a data-parallel training, started by Kiln's `ranks` or by Open MPI."""
import os

import torch
import torch.distributed as dist
from torch import nn

import data

if "OMPI_COMM_WORLD_RANK" in os.environ:
    dist.init_process_group(
        "gloo",
        f"file://{os.getcwd()}/rendezvous",
        rank=int(os.environ["OMPI_COMM_WORLD_RANK"]),
        world_size=int(os.environ["OMPI_COMM_WORLD_SIZE"]),
    )
else:
    dist.init_process_group("gloo")
rank, ranks = dist.get_rank(), dist.get_world_size()

torch.manual_seed(1)
network = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
model = nn.parallel.DistributedDataParallel(network)
optimizer = torch.optim.Adam(model.parameters(), 0.003)
images, labels = (torch.from_numpy(each)[rank::ranks] for each in data.load("train"))
for step, (x, y) in enumerate(zip(images.split(100), labels.split(100))):
    loss = nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        print(f"step {step} loss {loss.item():.4f}")

images, labels = (torch.from_numpy(each) for each in data.load("t10k"))
print(f"test accuracy {(network(images).argmax(1) == labels).float().mean().item():.4f}")
if rank == 0:
    torch.save(network.state_dict(), "model.pt")
dist.destroy_process_group()
