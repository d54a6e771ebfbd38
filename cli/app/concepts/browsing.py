"""Lists and shows concepts and files."""

from typing import Annotated

from lodemap.cli.app.concepts import project_links
from lodemap.cli.app.operation import Arg, Filter, Limit, Name, Position, operation
from lodemap.cli.app.request import Request
from lodemap.projections.browsing.concepts import ConceptAnswer, ConceptsAnswer, all_concepts, concept_details
from lodemap.projections.browsing.files import FileAnswer, FilesAnswer, MapAnswer, file_of, files_of, map_of


@operation(command="concept list", route="GET /concepts", role="reader")
def list_concepts(request: Request) -> ConceptsAnswer:
    """List the concepts with their files, the largest first.

    Examples:
      lodemap concept list
    """
    return request.ask(all_concepts)


@operation(command="concept show", route="GET /concepts/{concept}", role="reader")
def show_concept(
    request: Request, concept: Annotated[Name, Arg(metavar="CONCEPT", words=True)]
) -> ConceptAnswer:
    """Show a concept's files, tests, documents and dependencies, each with its confidence and evidence.

    Examples:
      lodemap concept show billing
      lodemap concept show billing --limit 50
    """
    details = request.ask(lambda runner, checkout: concept_details(runner, checkout, concept))
    details.links = project_links.linked(request, [details.id])
    return ConceptAnswer([details])


@operation(route="GET /map concept_map", role="reader")
def show_map(request: Request) -> MapAnswer:
    """Show the concepts and the edges between them, with their signals and recent changes."""
    return request.ask(map_of)


@operation(route="GET /files", role="reader")
def list_files(
    request: Request,
    concept: Filter = "",
    under: Filter = "",
    offset: Position = 0,
    limit: Limit = 500,
    words: Annotated[Filter, Arg("Only paths that hold them all, the closest first.")] = "",
) -> FilesAnswer:
    """List the files of a concept, of a folder or of the project, and the links among them."""
    return request.ask(
        lambda runner, checkout: files_of(runner, checkout, concept, under, offset, limit, words)
    )


@operation(route="GET /file", role="reader")
def show_file(
    request: Request, path: Name, edges: Annotated[bool, Arg("With the links among its symbols.")] = False
) -> FileAnswer:
    """Show a mapped file's text, symbols and signals, from the log."""
    return request.ask(lambda runner, checkout: file_of(runner, checkout, path, edges))
