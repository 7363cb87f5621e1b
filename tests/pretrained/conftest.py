from tests.pretrained.miniature import publisher  # noqa: F401
