from writerid.api.session import Session


class Signatures(Session):
    pass
