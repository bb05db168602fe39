"""An OSDA's structural formula."""

from rdkit.Chem.Draw import rdMolDraw2D

from zeodiff.chemistry.osda_conformers import flat_drawing


def osda_svg(key: str, width_px: int = 220, height_px: int = 130) -> str:
    """An `<svg>` element, to put in a page."""
    drawer = rdMolDraw2D.MolDraw2DSVG(width_px, height_px)
    drawer.drawOptions().clearBackground = False
    drawer.drawOptions().fixedBondLength = 28
    drawer.drawOptions().bondLineWidth = 1.6
    drawer.DrawMolecule(flat_drawing(key))
    drawer.FinishDrawing()
    svg = drawer.GetDrawingText()
    return str(svg[svg.index("<svg") :])
