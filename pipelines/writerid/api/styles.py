from writerid.api.session import Session


class Styles(Session):
    pass
