"""Attribution and license terms of the public data sets, as written to model cards."""

MNIST = "MNIST digits (LeCun, Cortes, Burges): no terms seen"
PHOTOGRAPHED_GLYPHS = "Photographed letters and digits (published by Bishwaprotap Ray): MIT"
FONTS = "Open fonts from Debian and Google Fonts, thinned and warped: OFL, Apache-2.0, GPL, BSD"
WORD_LISTS = "Tesseract langdata word lists: Apache-2.0"
WORDNET = "WordNet 3.0 glosses (Princeton University): WordNet licence"
ENGLISH_HANDWRITING = (
    "IAM lines (Marti and Bunke, IJDAR 2002): non-commercial research",
    "Exam booklets (Dinesh K P, doi:10.17632/sf3kvjwknt.1), model-labelled: CC BY 4.0",
    "SMHD pages (Nisa, Thom, Ciesielski, Tennakoon), model-labelled: CC BY-NC 4.0",
)
HP_SYMBOLS = (
    "hpl-telugu-iso-char symbols (HP Labs India), class names model-labelled: HP Labs' licence, not seen"
)
IIIT_WORDS = (
    "IIIT-HW-Telugu words (Dutta, Krishnan, Mathew, Jawahar, ICFHR 2018): "
    "reported as CC BY 4.0, and as research only"
)
CMATER = "CMATERdb 3.4.1 Telugu numerals (Das et al. 2012): non-commercial"
TELUGU_TEXT = "Telugu text: Pratham Books (CC BY), Common Voice (CC0), UD Telugu-MTG (CC BY-SA 4.0)"
KPTI = "KPTI lines (Ahmad et al., ICFHR 2016): copyrighted, citation asked"
HODA = "Hoda Persian digits (Tarbiat Modarres University): non-commercial research"
PASHTO_LETTERS = "Pashto letters (Imran Ud Din, 2019), class names model-labelled: MIT"
PASHTO_TEXT = "Pashto text: NTREX (CC BY-SA 4.0), TICO-19 (CC0)"
SCRIPT_SAMPLES = (
    "Words cut from pages by MILE lab (IISc), BN-HTRd, LTG Jaffna, OpenOCRCorrect, NDL and student projects: "
    "mixed terms, mostly none seen",
    "Handwritten glyphs from student projects: MIT or no terms seen",
)
GNHK = "GNHK photographs (Lee, Chung, Lee, ICDAR 2021): CC BY 4.0"
PHTI = "PHTI lines (Hussain et al.): GPL-3.0"
KHATT = "KHATT lines (Mahmoud et al., ICFHR 2012): research"
CROHME = "CROHME expressions (Mouchère et al.): non-commercial research"
