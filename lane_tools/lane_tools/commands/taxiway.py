"""`laneway taxiway`."""

from lane_tools.app import app
from lane_tools.options import Batch, option_groups


@app.command()
@option_groups
def taxiway(batch: Batch) -> None:
    """Find taxiway lines, edges, beacons and holding positions. The camera must be known."""
    from lane_tools.batch import run_batch
    from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings

    run_batch(batch, "taxiway", TaxiwayPipeline, batch.settings(TaxiwaySettings))
