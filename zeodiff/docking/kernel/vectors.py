"""Three-vectors as tuples, which stay in registers. A block is a vector of `Lanes`: 16 atoms."""

from typing import Any

import numpy as np

from zeodiff.docking.kernel.arrays import WIDTH
from zeodiff.docking.kernel.lanes import hot, load, spread, store, total, within

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]


@hot
def atom(pose: np.ndarray, i: int) -> Vector:
    return pose[0, i], pose[1, i], pose[2, i]


@hot
def row(array: np.ndarray, i: int) -> Vector:
    return array[i, 0], array[i, 1], array[i, 2]


@hot
def push(gradient: np.ndarray, i: int, v: Vector) -> None:
    gradient[0, i] += v[0]
    gradient[1, i] += v[1]
    gradient[2, i] += v[2]


@hot
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@hot
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@hot
def times(a: Vector, factor: float) -> Vector:
    single = np.float32(factor)
    return a[0] * single, a[1] * single, a[2] * single  # type: ignore[return-value]


@hot
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@hot
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@hot
def vector(x: float, y: float, z: float) -> Vector:
    return np.float32(x), np.float32(y), np.float32(z)  # type: ignore[return-value]


@hot
def transformed(v: Vector, m: Matrix) -> Vector:
    """The row vector v times m."""
    return plus(plus(times(m[0], v[0]), times(m[1], v[1])), times(m[2], v[2]))


@hot
def matrix(array: np.ndarray) -> Matrix:
    return row(array, 0), row(array, 1), row(array, 2)


@hot
def rotation(w: float, axis: Vector) -> Matrix:
    """For row vectors, from the quaternion (w, axis), which need not have unit length."""
    x, y, z = axis
    s = 2 / (w * w + x * x + y * y + z * z)
    return (
        vector(1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)),
        vector(s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)),
        vector(s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)),
    )


@hot
def block(pose: np.ndarray, first: int) -> Any:
    return load(pose, (0, first)), load(pose, (1, first)), load(pose, (2, first))


@hot
def add_block(pose: np.ndarray, first: int, v: Any, weight: Any) -> None:
    store(pose, (0, first), load(pose, (0, first)) + weight * v[0])
    store(pose, (1, first), load(pose, (1, first)) + weight * v[1])
    store(pose, (2, first), load(pose, (2, first)) + weight * v[2])


@hot
def transformed_block(v: Any, m: Matrix) -> Any:
    return (
        dot(v, (m[0][0], m[1][0], m[2][0])),
        dot(v, (m[0][1], m[1][1], m[2][1])),
        dot(v, (m[0][2], m[1][2], m[2][2])),
    )


@hot
def centroid(pose: np.ndarray, size: int) -> Vector:
    x = y = z = spread(0)
    for i in range(0, size, WIDTH):
        at, real = block(pose, i), within(i, 0, size)
        x, y, z = x + real * at[0], y + real * at[1], z + real * at[2]
    return times((total(x), total(y), total(z)), 1 / size)


@hot
def turn(pose: np.ndarray, first: int, end: int, m: Matrix, about: Vector, to: Vector) -> None:
    """Rotate a range of atoms about a point, and carry that point to another."""
    for i in range(first // WIDTH * WIDTH, end, WIDTH):
        at = block(pose, i)
        moved = plus(transformed_block(minus(at, about), m), to)
        add_block(pose, i, minus(moved, at), within(i, first, end))
