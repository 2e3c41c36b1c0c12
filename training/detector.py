"""Train the default detector on simulated gaze: `python -m training.detector slow fast`.

Needs PyTorch 2.9 or later. No recording is read.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from analysis.events.features import FEATURE_COUNT, gaze_features
from analysis.events.network import CHANNELS, FAST, MIDPOINT, OUTPUTS, SLOW, WEIGHTS, Design, nearby_rows
from analysis.events.runs import moving_sum
from training.eyes import log_uniform
from training.trackers import simulate_example

SEED = 1
STEPS = 20_000
_BATCH_ROWS = 8192
# A pool of examples serves this many steps, in which each is seen about four times.
_POOL_STEPS = 1000
_COMMON_RATES_HZ = (30, 60, 60, 60, 60, 90, 120, 120, 150, 200, 250, 300, 300, 400, 500, 500, 600)


class Network(torch.nn.Module):
    """The same sums as `network.network_scores`."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.dilations = design.dilations
        self.entry = torch.nn.Conv1d(FEATURE_COUNT, CHANNELS, 1)
        self.layers = torch.nn.ParameterList(0.05 * torch.randn(CHANNELS, 3 * CHANNELS) for _ in self.dilations)
        self.biases = torch.nn.Parameter(torch.zeros(len(self.dilations), CHANNELS))
        self.exit = torch.nn.Conv1d(CHANNELS, len(OUTPUTS), 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        state = self.entry(features)
        for layer, bias, gap in zip(self.layers, self.biases, self.dilations, strict=True):
            taps = layer.view(CHANNELS, CHANNELS, 3)
            state = state + functional.conv1d(state.relu(), taps, bias, padding=gap, dilation=gap)
        return self.exit(state.relu())

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = {
            "entry": self.entry.weight[..., 0],
            "entry_bias": self.entry.bias,
            "layers": torch.stack(list(self.layers)).view(-1, CHANNELS, CHANNELS, 3).permute(0, 3, 1, 2),
            "layer_biases": self.biases,
            "exit": self.exit.weight[..., 0],
            "exit_bias": self.exit.bias,
        }
        return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


def _pool(rng: np.random.Generator, design: Design, examples: int, rows: int) -> list[torch.Tensor]:
    """Features, labels and midpoints."""
    low, high = design.rates_hz
    common = [rate for rate in _COMMON_RATES_HZ if low <= rate <= high]
    drawn = []
    for _ in range(examples):
        rate_hz = float(rng.choice(common) if rng.random() < 0.6 else log_uniform(rng, low, high))
        example = simulate_example(rng, rate_hz, rows)
        features = gaze_features(example.time_ms, example.position, 1000 / rate_hz, design.widths)
        reach = nearby_rows(1000 / rate_hz)
        midpoints = np.array([example.midpoints, moving_sum(example.midpoints, reach, reach) > 0], np.float32)
        drawn.append((features, example.labels, midpoints))
    return [torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True)]


def _loss(scores: torch.Tensor, features: torch.Tensor, labels: torch.Tensor, midpoints: torch.Tensor) -> torch.Tensor:
    """Samples deep in a gap are never labelled, so they do not count. Nor do the ends, which lack their context."""
    counted = 1 - features[:, 1]
    counted[:, :8] = counted[:, -8:] = 0
    classes = functional.cross_entropy(scores[:, :MIDPOINT], labels, reduction="none")
    middle = functional.binary_cross_entropy_with_logits(scores[:, MIDPOINT:], midpoints, reduction="none")
    return ((classes + middle[:, 0] + middle[:, 1] / 2) * counted).mean()


def train(design: Design, steps: int, seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network(design)
    others = [*network.entry.parameters(), *network.exit.parameters(), network.biases]
    optimisers = [
        torch.optim.Muon(network.layers.parameters(), lr=0.012, weight_decay=0.02),
        torch.optim.AdamW(others, lr=0.006, weight_decay=0.0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1, 1.5 * (1 - step / steps)))
        for optimiser in optimisers
    ]
    rows = 512 if design is SLOW else 1024
    batch = _BATCH_ROWS // rows
    for first in range(0, steps, _POOL_STEPS):
        pool_steps = min(_POOL_STEPS, steps - first)
        pool = _pool(rng, design, max(batch, batch * pool_steps // 4), rows)
        total = 0.0
        for _ in range(pool_steps):
            chosen = torch.from_numpy(rng.integers(len(pool[0]), size=batch))
            features, labels, midpoints = (part[chosen] for part in pool)
            loss = _loss(network(features), features, labels, midpoints)
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            total += loss.item()
        print(f"{design.name}: step {first + pool_steps} of {steps}, loss {total / pool_steps:.4f}", flush=True)
    return network.arrays()


def main() -> None:
    designs = {design.name: design for design in (SLOW, FAST)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+", choices=list(designs))
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # Sums then come in one order, so a seed gives the same weights on the same machine.
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.networks:
        np.savez(arguments.out / designs[name].path.name, **train(designs[name], arguments.steps, arguments.seed))  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
