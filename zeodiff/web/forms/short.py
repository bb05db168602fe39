"""The forms of a few fields each."""

from dataclasses import replace
from typing import ClassVar

from wtforms import SelectField, SelectMultipleField
from wtforms.widgets import CheckboxInput

from zeodiff.campaigns import MAX_IMPORT_BYTES, MAX_STRUCTURE_BYTES
from zeodiff.web.forms.base import Form, gel_field, has_time_unit, text_field, upload_field
from zeodiff.web.problems import Problem, sentence

_COLUMN_WORDS = {"wt_percent": "strength", "density_g_ml": "density", "price_per_g": "price"}


class Ticks(SelectMultipleField):
    option_widget = CheckboxInput()


class TargetForm(Form):
    target = text_field(
        "Material or framework",
        "Start typing a name such as SSZ-13, ZSM-5 or SAPO-34, or a code such as CHA.",
        needed="Type the name of a material, or a framework's code.",
        suggest="materials",
    )


class NameForm(Form):
    name = text_field("Name of this campaign", needed="Give the campaign a name.")


class StructureForm(Form):
    structure = upload_field(
        "Structure file",
        "A CIF, or another crystal structure, known or hypothetical.",
        MAX_STRUCTURE_BYTES,
    )


class OsdaForm(Form):
    osda = text_field(
        "Your OSDA",
        "A name such as TMAdaOH, TPABr or morpholine. A salt is weighed as that salt. "
        "For a molecule with no name here, paste its SMILES from your drawing program.",
        needed="Type an OSDA's name.",
        suggest="osdas",
    )


class ImportForm(Form):
    table = upload_field("Your table", "An Excel, OpenDocument or CSV file.", MAX_IMPORT_BYTES)


class GelForm(Form):
    parameters: ClassVar = {"temperature_C": "temperature", "time_h": "time"}

    gel = gel_field("As a paper gives it, such as")
    temperature = text_field("Temperature, °C", needed="Give the temperature.")
    time = text_field("Time", "Such as 4 d or 18 h.", has_time_unit, needed="Give the time.")
    osda = text_field("OSDA", "Needed only if the gel calls it SDA or R.", suggest="osdas")
    osda2 = text_field("Second OSDA", "Needed only if the gel has SDA2.", suggest="osdas")


class AxesForm(Form):
    x = text_field("Across", example="chosen for me", suggest="axes")
    y = text_field("Up", example="chosen for me", suggest="axes")
    around = SelectField("Centred on", default="")


class ReagentForm(Form):
    name = text_field("Name", needed="Give the reagent a name.")
    formula = text_field(
        "Formula", "For an inorganic reagent: NaOH, Al2(SO4)3·18H2O, or SiO2 + Na2O for a mixture."
    )
    organic = text_field(
        "Or the organic",
        "For an OSDA or a solvent, with any anion: TPAOH, morpholine.",
        suggest="osdas",
    )
    wt_percent = text_field(
        "Strength, wt%",
        "100 if pure, and 26.5 + 10.6 for a mixture. The rest is taken as water.",
        needed="Give the strength: 100 for a pure substance.",
    )
    density_g_ml = text_field("Density, g/mL", "To read volumes in your notebook.")
    price_per_g = text_field("Price of a gram", "In any one currency.")
    hazard = text_field("Your own caution", "Printed on each card that uses this reagent.")
    first_for = Ticks(
        "First choice for",
        choices={
            "phosphate": "phosphate gels",
            "fluoride": "fluoride gels",
            "titanium": "titanium gels",
            "other": "other gels",
        },
    )

    def blame(self, problem: Problem) -> None:
        """The shelf's refusals name the columns of its file, which this form does not show."""
        message = problem.message
        for column, words in _COLUMN_WORDS.items():
            message = message.replace(column, words)
        super().blame(replace(problem, message=sentence(message)))

    def cells(self) -> dict[str, str]:
        return self.typed() | {"first_for": " ".join(self.first_for.data or ())}
