"""Packs the extension as a `.vsix`, which is a zip with two manifests. It needs no Node."""

import io
import json
import zipfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from xml.sax.saxutils import escape

from lodemap.domain.errors import InvalidInput
from lodemap.domain.paths import storable
from lodemap.ingest.atomic_write import replace_file

_MEDIA = {"json": "application/json", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
  </Assets>
</PackageManifest>
"""


def pack_extension(file: Path) -> str:
    if file.suffix != ".vsix":
        raise InvalidInput(f"{file.name} does not end in .vsix.", "VS Code installs no other file.")
    sources = {
        each.name: each.read_text("utf-8")
        for each in files("lodemap.cli.integrations.vscode").iterdir()
        if each.name.rpartition(".")[2] in _MEDIA
    }
    package = json.loads(sources["package.json"]) | {"version": ".".join(version("lodemap").split(".")[:3])}
    sources["package.json"] = json.dumps(package, indent=2)
    media = "".join(
        f'<Default Extension=".{ending}" ContentType="{kind}"/>'
        for ending, kind in (_MEDIA | {"vsixmanifest": "text/xml"}).items()
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "extension.vsixmanifest", _MANIFEST.format(**{k: escape(str(v)) for k, v in package.items()})
        )
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{media}</Types>',
        )
        for name, text in sorted(sources.items()):
            archive.writestr(f"extension/{name}", text)
    replace_file(file, packed.getvalue())
    return storable(str(file))
