#!/usr/bin/env bash
# Fetch the open fonts and WordNet that the shipped models are trained with, into DIRECTORY.
# Needs apt-get, dpkg and npm. Installs nothing.
set -euo pipefail
mkdir -p "${1:?usage: $0 DIRECTORY}"/{wordnet,latin-hand,latin-print,telugu,pashto}
assets=$(realpath "$1")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

apt-get -qq download wordnet-base fonts-{dkg-handwriting,breip,ecolier-court,rufscript,dancingscript,kristi} \
    fonts-{comic-neue,sjfonts,liberation,dejavu-core,noto-core,teluguvijayam,lohit-telu,hosny-amiri} \
    fonts-sil-{lateef,harmattan,scheherazade}
for package in *.deb; do dpkg -x "$package" .; done
copy_fonts() {
    local directory=$1
    shift
    for name; do cp usr/share/fonts/*/*/"$name".[ot]tf "$assets/$directory"; done
}
cp usr/share/wordnet/data.* "$assets/wordnet"
copy_fonts latin-hand dkg Breip Ecolier-court Rufscript010 DancingScript-Regular Kristi ComicNeue-Regular Delphine SteveHand
copy_fonts latin-print Liberation{Sans,Serif,Mono}-{Regular,Bold,Italic} DejaVu{Sans,Serif} Noto{Sans,Serif}-Regular
copy_fonts telugu Lohit-Telugu Noto{Sans,Serif}Telugu-Regular
copy_fonts pashto Amiri-{Regular,Slanted} Lateef-{Light,Regular} {Harmattan,Scheherazade}-Regular \
    Noto{NaskhArabic,SansArabic,NastaliqUrdu}-Regular
cp usr/share/fonts/truetype/teluguvijayam/*.ttf "$assets/telugu"
# The skeletons of these two fonts do not resemble pen strokes.
rm "$assets"/telugu/{LakkiReddy,Ponnala}.ttf

npm pack --silent @fontsource/{caveat,indie-flower,shadows-into-light,patrick-hand,kalam,homemade-apple} \
    @fontsource/{cedarville-cursive,reenie-beanie,gochi-hand,covered-by-your-grace,architects-daughter} \
    @fontsource/{gloria-hallelujah,handlee,bad-script,marck-script,neucha,schoolbell,sue-ellen-francisco} \
    @fontsource/{annie-use-your-telescope,the-girl-next-door,swanky-and-moo-moo,nanum-pen-script,mansalva} \
    @fontsource/{shantell-sans,sacramento,dawning-of-a-new-day,la-belle-aurore,nothing-you-could-do,zeyada} \
    @fontsource/{coming-soon,over-the-rainbow,waiting-for-the-sunrise,give-you-glory,edu-sa-beginner} \
    @fontsource/{playwrite-in,mynerve} >/dev/null
for package in *.tgz; do tar -xzf "$package"; done
cp package/files/*-latin-400-normal.woff "$assets/latin-hand"

# Fonts for identifying scripts. Latin, Telugu and Arabic also use the fonts above.
mkdir script-fonts && cd script-fonts
apt-get -qq download fonts-lohit-{beng-bengali,deva,gujr,guru,knda,mlym,orya,taml} fonts-{beng,gujr,guru,orya}-extra \
    fonts-{gubbi,navilu,gargi,nakula,sahadeva,sarai,kalapi,meera-inimai,samyak-gujr,samyak-taml} \
    fonts-smc-{anjalioldlipi,chilanka,karumbi,meera,rachana} fonts-tlwg-{garuda,kinnari,loma,norasi,purisa,sawasdee}-ttf \
    fonts-{kiloji,seto,klee,yusei-magic,sawarabi-gothic,sawarabi-mincho}
for package in *.deb; do dpkg -x "$package" .; done
npm pack --silent @fontsource/{kalam,poppins,hind-siliguri,hind-vadodara,hind-madurai,baloo-bhai-2,farsan,rasa} \
    @fontsource/{catamaran,itim,sriracha,sarabun,kanit,prompt,taviraj,aref-ruqaa,cairo,tajawal,atma,mina,dekko} \
    @fontsource/{mukta-mahee,baloo-paaji-2,akaya-kanadaka,benne,hubballi,baloo-tamma-2,kavivanar} >/dev/null
for package in *.tgz; do tar -xzf "$package"; done
copy_script_fonts() {
    local directory=$assets/scripts/$1 subset=$2
    shift 2
    mkdir -p "$directory"
    for name in "Noto"{Sans,Serif}"${subset^}"-{Regular,Bold} "$@"; do
        find usr ../usr package -type f \( -name "$name.[ot]tf" -o -name "*-$subset-400-normal.woff" \) \
            -exec cp -t "$directory" {} +
    done
}
copy_script_fonts Arab arabic
copy_script_fonts Beng bengali Lohit-Bengali Ani JamrulNormal LikhanNormal Mukti
copy_script_fonts Deva devanagari Lohit-Devanagari Gargi nakula sahadeva Sarai
copy_script_fonts Gujr gujarati Lohit-Gujarati Rekha aakar-medium padmaa Kalapi Samyak-Gujarati
copy_script_fonts Guru gurmukhi Lohit-Gurmukhi Saab
copy_script_fonts Jpan japanese kiloji setofont KleeOne-Regular YuseiMagic-Regular sawarabi-{gothic,mincho}-medium
copy_script_fonts Knda kannada Lohit-Kannada Gubbi Navilu
copy_script_fonts Mlym malayalam Lohit-Malayalam {AnjaliOldLipi,Chilanka,Karumbi,Meera,Rachana}-Regular
copy_script_fonts Orya oriya Lohit-Odia utkal
copy_script_fonts Taml tamil Lohit-Tamil MeeraInimai-Regular Samyak-Tamil
copy_script_fonts Telu telugu
copy_script_fonts Thai thai Garuda Kinnari Loma Norasi Purisa Sawasdee
