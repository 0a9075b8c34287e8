from writerid.api.session import Session


class Studying(Session):
    pass
