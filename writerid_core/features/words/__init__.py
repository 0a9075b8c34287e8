"""The four word features of Tomai, Zhang and Srihari (2004)."""
