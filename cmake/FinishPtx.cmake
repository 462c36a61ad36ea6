# Gives FILE its PTX VERSION and TARGET, which may be newer than clang knows because only inline
# assembly needs them, and drops the comments and spacing that would swell the binary.
file(READ ${FILE} text)
string(REGEX REPLACE "//[^\n]*" "" text "${text}")
string(REGEX REPLACE "\n\\.version [^\n]*\n\\.target [^\n]*" "\n.version ${VERSION}\n.target ${TARGET}" text "${text}")
string(REGEX REPLACE "\n[ \t\n]+" "\n" text "${text}")
string(REGEX REPLACE "[ \t]+" " " text "${text}")
string(REPLACE ", " "," text "${text}")
file(WRITE ${FILE} "${text}")
