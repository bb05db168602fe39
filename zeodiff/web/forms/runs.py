"""The forms that record what runs gave."""

import wtforms
from wtforms import FieldList, FormField, HiddenField, TextAreaField

from zeodiff.web.forms.base import Form, gel_field, has_time_unit, text_field

RUNS_PER_PAGE = 100
PRODUCT_HINT = (
    "Write it as in your notebook, the main phase first: a material or a code, with “+ trace MOR” "
    "or “80%” if you like, or amorphous, dense or layered."
)


class ProductForm(wtforms.Form):
    entry = HiddenField()
    seen = HiddenField()  # the revision that was shown, so that another tab's entry is noticed
    product = text_field("What came out", suggest="products")


class ProductsForm(Form):
    runs = FieldList(FormField(ProductForm), max_entries=RUNS_PER_PAGE)


class RunForm(Form):
    seen = HiddenField()
    product = text_field(
        "What came out", f"{PRODUCT_HINT} Leave it empty until you know.", suggest="products"
    )
    note = TextAreaField("Note", filters=[lambda text: (text or "").replace("\r\n", "\n").strip()])
    sample = text_field("Your name for the sample")
    gel = gel_field("Such as")
    temperature_C = text_field("Temperature, °C")
    time_h = text_field("Time", "Such as 4 d or 18 h.", has_time_unit)
    osda = text_field("OSDA", "Needed only if the gel calls it SDA or R.", suggest="osdas")
    osda2 = text_field("Second OSDA", "Needed only if the gel has SDA2.", suggest="osdas")
    seed = text_field("Seeds", "Such as 2% beta.")
    ageing = text_field("Ageing", "Such as 24 h at 25 °C.")
    stirring = text_field("Stirring", "Such as 60 rpm, or static.")
