from writerid.api.session import Session


class Grouping(Session):
    pass
