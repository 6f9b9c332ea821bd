from __future__ import annotations

from tokend import _sources
from tokend._sources import StrPath
from tokend._transformers import TransformersApi


class Tokenizer(TransformersApi):
    """A model's tokenizer. Threads can share one, and it can be pickled and used after a `fork`."""

    def __init__(
        self,
        model: StrPath,
        *,
        fingerprint: str | None = None,
        threads: int | None = None,
        config: StrPath | None = None,
        download_dir: StrPath | None = None,
    ) -> None:
        """Loads a model into this process.

        Args:
            model: A model's name, such as `moses`; the path of its file, folder or TOML; or `hf://owner/repo`.
            fingerprint: Raise `FingerprintMismatchError` unless the model has this fingerprint.
            threads: The number of threads for a large batch. By default there is one for each core.
            config: The config folder in which a name is looked up. By default it is `TOKEND_CONFIG`, or else
                `./config` if that has a `models` folder. Without one, the built-in models are used.
            download_dir: Where files from the hub are kept.
        """
        super().__init__(_sources.Local.find(model, config, download_dir, threads), fingerprint)

    @classmethod
    def _on_server(cls, source: _sources.Remote, fingerprint: str | None) -> Tokenizer:
        tokenizer = cls.__new__(cls)
        TransformersApi.__init__(tokenizer, source, fingerprint)
        return tokenizer

    def __repr__(self) -> str:
        place = " on a server" if isinstance(self._source, _sources.Remote) else ""
        return f"<tokend.Tokenizer {self._source.model!r}{place}, fingerprint {self.fingerprint}>"
