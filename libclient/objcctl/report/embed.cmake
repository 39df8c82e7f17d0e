# cmake -DPAGE=FOLDER -DOUTPUT=FILE.c -P embed.cmake
#
# Joins the report's HTML, CSS and scripts into one page, and writes that as the two arrays of page_template.h.

file(READ ${PAGE}/page.html page)

file(GLOB sheets RELATIVE ${PAGE} ${PAGE}/*.css)
foreach(sheet ${sheets})
    file(READ ${PAGE}/${sheet} style)
    string(REPLACE "<link rel=\"stylesheet\" href=\"${sheet}\" />" "<style>\n${style}</style>" page "${page}")
endforeach()

# The scripts are modules, each listed after those that it imports. Once they are one module, they need no imports.
set(script "")
foreach(name dom app search names findings images code methods main)
    file(READ ${PAGE}/${name}.js module)
    string(REGEX REPLACE "\nimport [^;]*;" "" module "${module}")
    string(APPEND script "${module}")
endforeach()
string(REPLACE "<script type=\"module\" src=\"main.js\">" "<script type=\"module\">\n${script}" page "${page}")

# As numbers, since no text in C may be this long, and nothing in them needs escaping.
function(write_array name text)
    string(HEX "${text}" digits)
    string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${digits}")
    file(APPEND ${OUTPUT} "const char ${name}[] = {\n${bytes}0};\n")
endfunction()

set(data_tag "<script id=\"data\" type=\"application/json\">")
string(FIND "${page}" "${data_tag}" tag_start)
if(tag_start EQUAL -1)
    message(FATAL_ERROR "page.html has no ${data_tag}")
endif()
string(SUBSTRING "${page}" 0 ${tag_start} before)
string(LENGTH "${before}${data_tag}" data_start)
string(SUBSTRING "${page}" ${data_start} -1 after)

file(WRITE ${OUTPUT} "/* Made by embed.cmake. */\n#include \"report/page_template.h\"\n")
write_array(PAGE_BEFORE_DATA "${before}${data_tag}")
write_array(PAGE_AFTER_DATA "${after}")
