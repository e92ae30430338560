"""Whether two pictures are copies: one, scaled and shifted, must match the other in every part.

Lucas-Kanade alignment finds a scale and a shift for each axis, from coarse to fine. Places run from
-1 to 1 across a picture. The numbers were chosen on copies of training photos.
"""

import numpy as np

_SIDES = (12, 24, 48)
_FINEST = 128
_BLOCK = 8
_LEAST_OVERLAP = 0.55  # Of each picture's area.
_MOST_SQUEEZE = 1.06
# A block may differ by this many grey levels, and by this share of its own contrast.
_NOISE, _BLUR = 7.0, 0.36


def are_copies(one: np.ndarray, other: np.ndarray) -> bool:
    """For two pictures, each (height, width, 3)."""
    return mismatch(one, other) < 1


def mismatch(one: np.ndarray, other: np.ndarray) -> float:
    """How much the worst block differs once they are aligned, where 1 is all that a copy may."""
    one, other = one.astype(np.float32), other.astype(np.float32)
    grid = np.tile(_places(2 * _SIDES[-1]), (2, 1))
    warp = align(*(_sample(x[..., 1], grid) for x in (one, other)))  # Green stands for grey.
    if warp is None:
        return np.inf
    scales, shifts = warp
    low, high = np.maximum(-1, (-1 - shifts) / scales), np.minimum(1, (1 - shifts) / scales)
    overlap = np.prod((high - low).clip(0) / 2) * min(1, np.prod(scales))
    down, across = scales * np.array(other.shape[:2]) / one.shape[:2]
    if overlap < _LEAST_OVERLAP or max(down / across, across / down) > _MOST_SQUEEZE:
        return np.inf
    # Half the smaller copy's pixels, so that its blur and its rounding do not count.
    side = np.clip(min(*one.shape[:2], *other.shape[:2]) // 2 // _BLOCK, 1, _FINEST // _BLOCK)
    places = (low + (high - low) * (_places(side * _BLOCK)[:, None] + 1) / 2).T
    a, b = _sample(one, places), _sample(other, scales[:, None] * places + shifts[:, None])
    a, b = (x.reshape(side, _BLOCK, side, _BLOCK, 3) for x in (a, b))
    differences = np.sqrt(((a - b) ** 2).mean(axis=(1, 3, 4)))
    contrasts = np.sqrt((a.var(axis=(1, 3)) + b.var(axis=(1, 3))).mean(axis=2) / 2)
    return float((differences / (_NOISE + _BLUR * contrasts)).max())


def align(one: np.ndarray, other: np.ndarray) -> np.ndarray | None:
    """Scales and shifts, (2, 2), down and across: `one` at p shows `other` at scale p + shift.

    None as soon as it is plain that nothing fits, which is how most pairs end.
    """
    warp = np.array([[1.0, 1.0], [0.0, 0.0]])
    for side in _SIDES:
        places = np.tile(_places(side), (2, 1))
        target = _sample(one, places)
        for _ in range(12):
            moved = warp[0, :, None] * places + warp[1, :, None]
            found = _sample(other, moved)
            inside = np.outer(*(np.abs(moved) < 1 - 1 / side))
            down, across = np.gradient((found + target) / 2, 2 / side) / warp[0, :, None, None]
            slopes = np.stack([down * places[0, :, None], across * places[1], down, across])
            slopes, error = slopes[:, inside], (target - found)[inside]
            # Damped, so that a picture without edges stays where it is.
            step = np.linalg.solve(slopes @ slopes.T + 10 * side**2 * np.eye(4), slopes @ error)
            warp = (warp + step.reshape(2, 2)).clip([[0.5], [-0.6]], [[2], [0.6]])
            if np.abs(step).max() < 0.02 / side:
                break
        if not inside.any() or np.sqrt((error**2).mean()) > _NOISE + 0.4 * target.std():
            return None
    return warp


def _places(count: int) -> np.ndarray:
    return (2 * np.arange(count) + 1) / count - 1


def _sample(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The picture on a grid of evenly spaced `places`, (2, n), smoothed to that grid."""
    for axis in places:
        step = max(axis[1] - axis[0], 2 / len(picture))
        distances = np.abs(axis.clip(-1, 1)[:, None] - _places(len(picture))) / step
        weights = (1.25 - distances).clip(0).astype(np.float32)
        weights /= weights.sum(axis=1, keepdims=True)
        picture = np.tensordot(weights, picture, 1).swapaxes(0, 1)
    return picture
