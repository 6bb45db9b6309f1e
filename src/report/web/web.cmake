# Embeds the style and the script of report.html in the engine.

function(embed_web_files symbol)
  set(text "")
  foreach(name ${ARGN})
    set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} bytes HEX)
    string(APPEND text ${bytes})
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," text ${text})
  set(source ${PROJECT_BINARY_DIR}/generated/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const unsigned char ${symbol}[] = {${text}0};\n")
  target_sources(engine PRIVATE ${source})
endfunction()

embed_web_files(PAGE_STYLE page.css)
embed_web_files(PAGE_SCRIPT data.js memory.js hover.js play.js figures.js palette.js plot.js filter.js
                chosen.js table.js explorer.js)
