"""One module or package per question: columns in, result out."""
