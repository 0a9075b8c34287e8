from writerid.api.session import Session


class Words(Session):
    pass
