"""Every setting that shapes what a store holds."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A store remembers these. A change redoes only the stages that depend on it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["page", "signature", "word"] = "page"
    binarizer: str = "default"
    clean: bool = True
    """Keep the handwriting alone: no borders, ruling, pictures or print."""

    methods: tuple[str, ...] = ("embedding", "histograms")
    seed: int = Field(0, ge=0)
    refit: bool = True
    """Fit again whenever the collection has outgrown its model."""

    rescale: bool = True
    """Bring the writing to one size before the thesis's features are taken."""
    windows: Literal["adaptive", "sliding", "regular"] = "adaptive"
    window_size: int = Field(13, ge=3, le=51)
    codebook_size: int = Field(100, ge=2, le=2000)
