"""The usual headings of an inventory, in English, German, French, Italian, Spanish and Dutch."""

import re
import unicodedata
from functools import lru_cache

from feldpost.collection.themes import tidy

_USUAL = {
    "file": """
        file files filename image picture scan path, Datei Dateiname Bilddatei Bild Pfad, fichier
        nom-de-fichier nom-du-fichier chemin, nome-file nome-del-file immagine, archivo fichero imagen
        nombre-de-archivo nombre-del-archivo, bestand bestandsnaam afbeelding""",
    "theme": """
        theme themes subject subjects keyword keywords category categories topic topics tags
        subject-headings, Thema Themen Schlagwort Schlagworte Schlagwörter Stichwort Stichworte
        Stichwörter Motiv Motive Kategorie Kategorien Sachgruppe, sujet sujets mot-clé mots-clés
        mots-clefs catégorie thématique thématiques matière matières, tema temi soggetto soggetti
        parola-chiave parole-chiave categoria argomento, temas materia materias asunto asuntos
        palabra-clave palabras-clave categorías, thema's onderwerp onderwerpen trefwoord trefwoorden
        categorieën""",
    "id": """
        id identifier inventory-number inventory-no accession-number accession-no call-number shelfmark
        object-number, Signatur Inventarnummer Inventar-Nr Inv-Nr Objektnummer Kennung, cote
        identifiant numéro-d'inventaire n°-d'inventaire n°-inventaire, segnatura inventario
        numero-di-inventario identificativo, signatura identificador número-de-inventario,
        inventarisnummer signatuur objectnummer""",
    "title": """
        title caption, Titel Bildtitel Bildunterschrift, titre légende, titolo didascalia, título,
        bijschrift""",
    "place": """
        place town city spatial, Ort Ortschaft Stadt Gemeinde, lieu ville commune localité, luogo località
        città comune, lugar localidad ciudad municipio, plaats plaatsnaam stad gemeente""",
    "publisher": """
        publisher, Verlag Verleger Herausgeber, éditeur, editore, editorial, uitgever uitgeverij""",
    "rights": """
        rights copyright licence license rights-statement, Rechte Urheberrecht Lizenz, droits, diritti
        licenza, derechos licencia, rechten auteursrecht licentie""",
    "date": "date year, Datum Datierung Jahr, année datation, data anno datazione, fecha año, datering jaar",
    "description": "description, Beschreibung, descrizione, descripción, beschrijving omschrijving",
    "latitude": "latitude lat, Breitengrad geographische-Breite, latitudine, latitud, breedtegraad",
    "longitude": "longitude lon long lng, Längengrad geographische-Länge, longitudine, longitud, lengtegraad",
    "coordinates": "coordinates, Koordinaten, coordonnées, coordinate, coordenadas, coördinaten",
    "uri": "uri url iri",
    **{own: own for own in ("batch", "turn", "card", "page")},
}
ROLES = tuple(role for role in _USUAL if role != "uri")
_PREFIX = re.compile(r"^(dc|dcterms)[:.]", re.IGNORECASE)
_NUMBERING = re.compile(
    r"\d+(st|nd|rd|th|er|e)?\b|(?<=\s)([ivx]+|[a-z])$|^(other|further|weitere|autres?|altri|otros|overige)\s",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """Letter case, accents, spaces and punctuation do not count."""
    letters = unicodedata.normalize("NFKD", tidy(heading).casefold())
    return "".join(filter(str.isalnum, letters)) or heading.strip()


_ROLE_OF = {heading_key(name): role for role, names in _USUAL.items() for name in names.split()}


def usual_role(heading: str) -> str:
    """Empty for a heading that is not known. Only themes may be numbered, as in `theme 2`."""
    heading = _PREFIX.sub("", heading.strip())
    return _ROLE_OF.get(heading_key(heading)) or "theme" * (series_of(heading) in _THEME_SERIES)


def series_of(heading: str) -> str:
    """Equal for `Thema`, `Themen 2`, `2. Thema`, `Thema II` and `weitere Themen`."""
    return heading_key(_NUMBERING.sub("", heading.replace("_", " "))).rstrip("aeins")


_THEME_SERIES = set(map(series_of, _USUAL["theme"].split()))
