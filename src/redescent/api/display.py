"""How figures and findings appear in Jupyter."""

import base64
import io
from functools import partial
from html import escape

from matplotlib.figure import Figure

DOTS_PER_INCH = 110


def png(figure: Figure) -> bytes:
    figure.savefig(image := io.BytesIO(), format="png", dpi=DOTS_PER_INCH)
    return image.getvalue()


def displayable(figure: Figure) -> Figure:
    """Jupyter would show only its name, until the notebook has drawn with pyplot."""
    vars(figure)["_repr_png_"] = partial(png, figure)
    return figure


def html(findings: list[str], figure: Figure | None, footnote: str) -> str:
    """The first finding, the figure, and then the others."""
    parts = [f"<p><b>{escape(text)}</b></p>" for text in findings[:1]]
    if figure:
        source = f"data:image/png;base64,{base64.b64encode(png(figure)).decode()}"
        parts.append(f'<img alt="The main figure" style="max-width: 100%" src="{source}">')
    items = "".join(f"<li>{escape(text)}</li>" for text in findings[1:])
    return "\n".join([*parts, f"<ul>{items}</ul>", f"<p><small>{escape(footnote)}</small></p>"])
