"""Full and stochastic gradient descent: one schedule and one step rule for every objective."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled
from spherekernels.embedding.objective import BatchGradient, Objective
from spherekernels.embedding.space import root_mean_square

EXAGGERATION = 12.0
KL_EVERY = 25
_MOMENTUM, _EXAGGERATED_MOMENTUM = 0.9, 0.8
_STOCHASTIC_MOMENTUM = 0.93
_CALM_NEIGHBOURS = 40.0  # a row with fewer has a noisier gradient, and takes shorter steps
_MOST_BOOST = 3.0
_LONGEST_STEP = 5.0


@dataclass(frozen=True)
class Descent:
    """The result of one run of the optimiser."""

    embedding: Array  # a point in each row
    iterations: Array  # the numbers of steps after which the KL was taken, from 0 to the last
    kl: Array  # against P itself, also while P is exaggerated


def _full_steps(objective: Objective, Y: Array, exaggeration: float, length: int) -> Iterator[None]:
    """Move Y on the full gradient, with momentum and per-coordinate gains. Yield at each step."""
    gradient, rates = objective.gradients(exaggeration), _rates(objective, exaggeration)
    momentum = _MOMENTUM if exaggeration == 1 else _EXAGGERATED_MOMENTUM
    velocity, gains = np.zeros(Y.shape), np.ones(Y.shape)
    for _ in range(length):
        _accelerate(velocity, gains, gradient(Y), rates, momentum)
        objective.space.move(Y, velocity, _LONGEST_STEP)
        yield


def _batch_steps(
    batches: BatchGradient, Y: Array, exaggeration: float, length: int
) -> Iterator[None]:
    """Move Y on random batches, with momentum and a step that falls to 0. Yield at each step."""
    calm = np.minimum(batches.neighbours() / _CALM_NEIGHBOURS, 1)
    rates, velocity = calm * _rates(batches.objective, exaggeration), np.zeros(Y.shape)
    for decay in np.minimum(np.linspace(2, 0, length, endpoint=False), 1):
        gradient = batches.draw(Y, exaggeration)
        velocity *= _STOCHASTIC_MOMENTUM
        # No gains find the length of a step here, so it follows the attraction's true stiffness.
        boost = 1 / np.clip(batches.mean_g(), 1 / _MOST_BOOST, 1)
        velocity -= decay * boost * rates * gradient
        # One noisy kick must not throw a point beyond the reach of the Student tail's attraction.
        batches.objective.space.move(Y, velocity, max(0.3, 0.02 * root_mean_square(Y)))
        yield


def descend(
    objective: Objective,
    start: Array,
    steps: int,
    random: np.random.RandomState,
    stochastic: bool = False,
    report: Callable[[int, float], None] | None = None,
) -> Descent:
    """Minimise the objective from `start`, (axes, N), with P exaggerated for a third of the steps.

    `report` is told the step and the KL whenever that is taken.
    """
    Y = np.array(start, dtype=np.float64, order="C")
    history = {0: objective.kl(Y, rough=True)}
    phase = partial(_full_steps, objective)
    if stochastic:
        phase = partial(_batch_steps, BatchGradient(objective, Y, random))
    done = 0
    for exaggeration, length in ((EXAGGERATION, steps // 3), (1.0, steps - steps // 3)):
        if done:
            # Exaggeration can press points together, or onto a line, beyond float32's digits.
            objective.space.shake(Y, random)
        for _ in phase(Y, exaggeration, length):
            done += 1
            if done % KL_EVERY == 0 or done == steps:
                history[done] = objective.kl(Y, rough=done < steps)
                if report is not None:
                    report(done, history[done])
    iterations, kl = np.array(list(history)), np.array(list(history.values()))
    return Descent(objective.space.embedding(Y), iterations, kl)


def _rates(objective: Objective, exaggeration: float) -> Array:
    """Return each row's learning rate: 1 / (4 · exaggeration · Σⱼ p_ij), its inverse stiffness."""
    return 1 / (4 * exaggeration * objective.masses)


@partial(compiled, fastmath={"reassoc"})
def _accelerate(
    velocity: Array, gains: Array, gradient: Array, rates: Array, momentum: float
) -> None:
    axes, N = velocity.shape
    slope = 0.0
    for axis in range(axes):
        for i in range(N):
            slope += gradient[axis, i] * velocity[axis, i]
    # On a rising slope the points as a whole have overshot. Unchecked, momentum and gains can feed
    # a swing without end in SNE, whose attraction grows with distance.
    momentum, damping = (0.0, 0.8) if slope > 0 else (momentum, 1.0)
    for axis in range(axes):
        for i in range(N):
            gain, speed, force = gains[axis, i], velocity[axis, i], gradient[axis, i]
            gain = max(damping * (gain + 0.2 if force * speed < 0 else 0.8 * gain), 0.01)
            gains[axis, i], velocity[axis, i] = gain, momentum * speed - rates[i] * gain * force
