"""Errors whose message is meant for the user."""


class LensviewError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class BadStamp(LensviewError):
    """One stamp cannot be read or analysed; the others are not affected."""


class StampChanged(BadStamp):
    CAUSE = "its file has changed since it was listed; open the stamps again"

    def __init__(self, cause: str = CAUSE) -> None:
        super().__init__(cause)


class StretchedPixels(BadStamp):
    CAUSE = (
        "the pixels are stretched for the eye, not linear in flux, so they have no residual or q"
    )

    def __init__(self, cause: str = CAUSE) -> None:
        super().__init__(cause)


class NoBasis(LensviewError):
    """None of the stamps is fit to learn a basis from."""


class NotYet(LensviewError):
    """It needs something that the window is still working on."""


class Cancelled(Exception):
    """Long work was stopped on request."""


class AmbiguousLayout(LensviewError):
    def __init__(self, path: str, count: int) -> None:
        super().__init__(
            f"{path} holds {count} images that could be bands or objects; "
            "say which with --planes bands or --planes objects"
        )
        self.path = path
        self.count = count


class NoZeroPoint(LensviewError):
    def __init__(self, tile: str, band: str, typical: float) -> None:
        self.cause = (
            f"{tile} gives no usable zero point{f' for {band}' * bool(band)}: "
            f"its sources would be of magnitude {typical:.0f}"
        )
        super().__init__(f"{self.cause}; give --zero-point")


class LooksLikeTile(LensviewError):
    def __init__(self, side_px: int) -> None:
        super().__init__(
            f"images of {side_px:,} px are tiles, not stamps; cut them with `lensview cut`"
        )
        self.side_px = side_px
