"""The distance to the nearest thing in a scan, a depth image or a point cloud, in metres.

It is infinite if all is clear, and NaN if the sensor has measured nothing.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from saccade.robot.images import BadImage, depths_of
from saccade.robot.no_value import NoValue
from saccade.robot.range_returns import distances
from saccade_core.nearest_field import AXES, Box, Scope, Sector
from saccade_core.observations import Region

ANGLE_ROUNDING = 1e-4  # a scan's angles have 32 bits, and a beam on a sector's edge is in it
LEAST_PIXELS = 10  # of a depth image, that must be this near. A hundredth of a small region's
_CLEAR = np.finfo(np.float32).max  # which sorts before a hole
_SATURATED_MM = 65535
_POINT_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))


def nearest(message: Any, scope: Scope, region: Region | None, masks: Sequence[Region]) -> float:
    """Raises `NoValue`."""
    is_image = hasattr(message, "encoding") or hasattr(message, "format")
    if is_image and hasattr(message, "data") and scope is None:
        return _in_depth_image(message, region, masks)
    if region:
        raise NoValue("it is no depth image: leave out region")
    if hasattr(message, "angle_increment") and hasattr(message, "ranges"):
        if isinstance(scope, Box):
            raise NoValue('a scan takes a sector, as in "nearest(-30deg, 30deg)"')
        return _in_scan(message, scope)
    if hasattr(message, "point_step") and hasattr(message, "fields"):
        if isinstance(scope, Sector):
            raise NoValue('a point cloud takes a box, as in "nearest(x=[0,2], y=[-0.3,0.3])"')
        return _in_cloud(message, scope)
    if is_image:
        raise NoValue('a depth image takes "nearest()", with a region beside it')
    if hasattr(message, "max_range") and hasattr(message, "range") and scope is None:
        return float(distances(message, "range"))
    raise NoValue("it is no LaserScan, depth image or PointCloud2")


def _least(values: Any) -> float:
    return float(np.fmin.reduce(values)) if len(values) else math.nan


def _in_scan(scan: Any, sector: Sector | None) -> float:
    returns = distances(scan, "ranges")
    if isinstance(returns, list):
        returns = np.array([_least(beam.echoes) for beam in returns])
    if sector and len(returns):
        returns = returns[_beams(sector, scan.angle_min, scan.angle_increment, len(returns))]
    return _least(returns)


@lru_cache(maxsize=256)
def _beams(sector: Sector, first: float, increment: float, count: int) -> Any:
    if not math.isfinite(first + increment) or (not increment and count > 1):
        raise NoValue("its angle_min and angle_increment give its beams no directions")
    turned = (first + increment * np.arange(count) - sector.start + ANGLE_ROUNDING) % math.tau
    beams = np.flatnonzero(turned <= sector.width + 2 * ANGLE_ROUNDING)
    if not beams.size:
        low, high = sorted(math.degrees(first + increment * it) for it in (0, count - 1))
        raise NoValue(f"none of its beams, from {low:.0f}deg to {high:.0f}deg, is in that sector")
    return beams


def _in_depth_image(image: Any, region: Region | None, masks: Sequence[Region]) -> float:
    """A median of 3x3 takes out specks, however many, and `LEAST_PIXELS` a small cluster."""
    try:
        depths = depths_of(image)
    except BadImage as error:
        raise NoValue(str(error)) from None
    height, width = depths.shape
    left, top, across, down = region = region or Region(0, 0, width, height)
    if not region.fits(width, height):
        raise NoValue(f"region = {list(region)} is off its {width}x{height} picture")
    metres = _with_holes_last(depths[top : top + down, left : left + across])
    for mask in masks:
        x, y = mask.x - left, mask.y - top
        metres[max(y, 0) : max(y + mask.height, 0), max(x, 0) : max(x + mask.width, 0)] = np.inf
    rank = max(1, min(LEAST_PIXELS, metres.size // 100)) - 1
    found = np.partition(cv2.medianBlur(metres, 3).ravel(), rank)[rank]
    return math.nan if found == np.inf else math.inf if found == _CLEAR else float(found)


def _with_holes_last(depths: Any) -> Any:
    """In metres. As REP 117 has it, -inf is too close and +inf is clear; NaN and 0 are holes."""
    metres = depths.astype(np.float32, order="C")
    if depths.dtype.kind == "u":
        metres /= 1000
        metres[(depths == 0) | (depths == _SATURATED_MM)] = np.inf
        return metres
    np.minimum(metres, _CLEAR, out=metres)
    metres[~(depths > 0)] = np.inf
    metres[depths == -np.inf] = 0
    return metres


def _in_cloud(cloud: Any, box: Box | None) -> float:
    """From the cloud's origin, where many drivers put the points that had no return."""
    if not cloud.width * cloud.height:
        return math.nan
    along = {axis: _coordinates(cloud, axis) for axis in AXES}
    with np.errstate(all="ignore"):
        squares: Any = sum(it * it for it in along.values())
        inside = (squares > 0) & (squares < np.inf)
        if not inside.any():
            return math.nan
        for axis, low, high in box.spans if box else ():
            inside &= (along[axis] >= low) & (along[axis] <= high)
    return math.sqrt(np.min(squares, where=inside, initial=np.inf))


def _coordinates(cloud: Any, axis: str) -> Any:
    field = next((it for it in cloud.fields if it.name == axis), None)
    if field is None or field.datatype not in _POINT_TYPES:
        raise NoValue(f"its points have no number {axis}")
    dtype = np.dtype((">" if cloud.is_bigendian else "<") + _POINT_TYPES[field.datatype])
    if field.offset + dtype.itemsize > cloud.point_step:
        raise NoValue(f"its {axis} lies beyond its point_step of {cloud.point_step} bytes")
    row_bytes = cloud.width * cloud.point_step
    # Some drivers leave row_step at 0, and some give the size of the whole cloud.
    is_padded = len(cloud.data) > cloud.height * row_bytes and cloud.row_step > row_bytes
    strides = cloud.row_step if is_padded else row_bytes, cloud.point_step
    if len(cloud.data) < strides[0] * (cloud.height - 1) + row_bytes:
        raise NoValue(f"its data is too short for {cloud.width}x{cloud.height} points")
    values = np.ndarray((cloud.height, cloud.width), dtype, cloud.data, field.offset, strides)
    return values.astype(np.float32 if dtype.itemsize == 4 and dtype.kind == "f" else np.float64)
