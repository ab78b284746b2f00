"""Countries and their states. A real store lists many more of both."""

from babel import Locale

from woo_assist.demo.rest.routing import RestRequest, Routes
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json

routes = Routes("/wc/v3/data")
_STATES = {
    "US": (
        "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware, "
        "DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, "
        "KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota,"
        " MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, "
        "NM New Mexico, NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, "
        "PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, "
        "VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming, AA Armed Forces (AA),"
        " AE Armed Forces (AE), AP Armed Forces (AP)"
    ),
    "CA": (
        "AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick, NL Newfoundland and Labrador, "
        "NT Northwest Territories, NS Nova Scotia, NU Nunavut, ON Ontario, PE Prince Edward Island, QC Quebec, "
        "SK Saskatchewan, YT Yukon Territory"
    ),
    "BR": "PR Paraná, RJ Rio de Janeiro, SP São Paulo",
    "GR": "I Attica, B Central Macedonia, M Crete",
    "AU": (
        "ACT Australian Capital Territory, NSW New South Wales, NT Northern Territory, QLD Queensland, "
        "SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia"
    ),
}
_CONTINENTS = {"NA": "CA MX US", "EU": "AT BE CH DE DK ES FI FR GB GR IE IT NL NO PL PT SE", "OC": "AU NZ"}


@routes.on("GET", "/continents/<location>")
def continent(call: RestRequest) -> Json:
    code = call.args["location"].upper()
    return {"code": code, "countries": [{"code": each} for each in _CONTINENTS.get(code, "").split()]}


@routes.on("GET", "/countries/<location>")
def country(call: RestRequest) -> Json:
    code = call.args["location"].upper()
    name = Locale("en").territories.get(code)
    if not name or not code.isalpha():
        raise RestError(
            404, "woocommerce_rest_data_invalid_location", "There are no locations matching these parameters."
        )
    states = [state.split(" ", 1) for state in _STATES[code].split(", ")] if code in _STATES else []
    return {"code": code, "name": name, "states": [{"code": short, "name": full} for short, full in states]}
