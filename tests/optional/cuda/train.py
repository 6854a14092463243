"""Fits a small network on the GPU. With `greedy`, it asks for more memory than a card has."""
import sys

import torch

torch.manual_seed(0)
if "greedy" in sys.argv:
    torch.empty(1 << 40, device="cuda")
inputs = torch.randn(8192, 64, device="cuda")
labels = (inputs @ torch.randn(64, 10, device="cuda")).argmax(1)
model = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)).cuda()
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for step in range(1, 201):
    outputs = model(inputs)
    loss = torch.nn.functional.cross_entropy(outputs, labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss: {loss:.4f} accuracy: {(outputs.argmax(1) == labels).float().mean():.4f}")
torch.save(model.state_dict(), "model.pt")
