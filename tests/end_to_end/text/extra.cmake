browser_test(SvgInChromium end_to_end/text/svg_test.js)
