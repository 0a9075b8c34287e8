from writerid.api.session import Session


class Verifying(Session):
    pass
