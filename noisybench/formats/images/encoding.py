"""New image files."""

import io

import numpy as np


def as_png(values: np.ndarray) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values).save(file, "PNG")
    return file.getvalue()
