import pytest
from mlflow.store.db import utils as mlflow_database

from feldpost.tracking.store import Store


def test_an_interruption_while_the_store_is_made_leaves_nothing_half_done(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(mlflow_database, "_upgrade_db", interrupt)
    with pytest.raises(KeyboardInterrupt):
        _ = Store(tmp_path).client
    assert not list((tmp_path / "mlruns").glob("*.db"))
