"""Invented writers, for the demo, for tests and for load."""

from writerid_core.synthetic.hand import Hand, invent_hand
from writerid_core.synthetic.pages import write_page, write_word

__all__ = ["Hand", "invent_hand", "write_page", "write_word"]
