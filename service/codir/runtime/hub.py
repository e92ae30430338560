"""Files from the Hugging Face hub, through its client's own cache."""

from pathlib import Path
from typing import Any

from codir.errors import Unavailable


def download(repo: str, revision: str | None, name: str, advice: str, again: bool = False) -> Path:
    """`advice` ends the message if the hub is out of reach. `again` replaces a cached copy."""
    import huggingface_hub as hub

    wanted: dict[str, Any] = {"repo_id": repo, "filename": name, "revision": revision}
    try:
        if again or not hub.try_to_load_from_cache(**wanted):
            # This fails at once without a network, where a download retries for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(**wanted))
        return Path(hub.hf_hub_download(**wanted, force_download=again))
    except Exception as error:  # The hub's client lets its transport's own errors through.
        raise Unavailable(
            f"Cannot download {name} of {repo} from huggingface.co ({type(error).__name__}). "
            f"{advice}"
        ) from error
