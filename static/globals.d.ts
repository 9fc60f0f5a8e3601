/** The namespace that the classic scripts share. Python calls its `services`. */
declare var Playground: any;
