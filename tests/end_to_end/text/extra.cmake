browser_test(SvgInABrowser end_to_end/text/svg_test.js FIREFOX_TOO)
