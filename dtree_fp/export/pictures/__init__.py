"""Models as SVG, as Graphviz source and as a web page. All three draw a `Sketch`."""
