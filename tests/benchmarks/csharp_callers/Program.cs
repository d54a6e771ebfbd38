// Makes cases for `lodemap benchmark callers` from what Roslyn says of all the C# files in a clone.
//
//     dotnet run --project tests/benchmarks/csharp_callers -- CLONE OWNER/NAME COMMIT SYMBOL... > cases.jsonl
//
// No package is restored, so a call that Roslyn cannot bind is allowed for every method of its name.
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var options = new CSharpParseOptions(LanguageVersion.Preview, preprocessorSymbols: args[3..]);
var trees = Directory.EnumerateFiles(args[0], "*.cs", SearchOption.AllDirectories).Order()
    .Select(file => CSharpSyntaxTree.ParseText(File.ReadAllText(file), options, Path.GetRelativePath(args[0], file)))
    .ToList();
var implicitUsings = "System System.IO System.Linq System.Collections.Generic System.Threading System.Threading.Tasks"
    .Split().Select(name => $"global using {name};");
var libraries = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator);
var compilation = CSharpCompilation.Create(
    "all",
    trees.Append(CSharpSyntaxTree.ParseText(string.Concat(implicitUsings), options)),
    libraries.Select(file => MetadataReference.CreateFromFile(file)));

var called = new List<(ISymbol Method, string File)>();
var named = new List<(string Name, string File)>();
var methods = new List<IMethodSymbol>();
foreach (var tree in trees)
{
    var model = compilation.GetSemanticModel(tree);
    foreach (var node in tree.GetRoot().DescendantNodes())
    {
        if (node is MethodDeclarationSyntax declared) methods.Add(model.GetDeclaredSymbol(declared));
        if (node is not InvocationExpressionSyntax call) continue;
        if (model.GetSymbolInfo(call).Symbol is IMethodSymbol method)
            called.Add(((method.ReducedFrom ?? method).OriginalDefinition, tree.FilePath));
        else if (call.Expression.DescendantNodesAndSelf().OfType<SimpleNameSyntax>().LastOrDefault(n => n.Parent is not TypeArgumentListSyntax) is { } name)
            named.Add((name.Identifier.Text, tree.FilePath));
    }
}

var callers = called.ToLookup(each => each.Method, each => each.File, SymbolEqualityComparer.Default);
var unbound = named.ToLookup(each => each.Name, each => each.File);
var random = new Random(0);
var cases = methods.Select(method =>
{
    var place = method.Locations[0].GetLineSpan();
    string[] Others(IEnumerable<string> files) => files.Where(file => file != place.Path).Distinct().Order().ToArray();
    return new
    {
        repo = args[1], commit = args[2], target = $"{place.Path}:{place.StartLinePosition.Line + 1}", name = method.Name,
        callers = Others(callers[method]),
        dispatched = Others(Bases(method).SelectMany(each => callers[each.OriginalDefinition])),
        allowed = Others(unbound[method.Name]),
    };
});
foreach (var each in cases.Where(c => c.callers.Length + c.dispatched.Length > 0).OrderBy(_ => random.Next()).Take(300))
    Console.WriteLine(JsonSerializer.Serialize(each));

// The project's own methods that a method overrides or implements.
static IEnumerable<ISymbol> Bases(IMethodSymbol method)
{
    var found = method.ContainingType.AllInterfaces.SelectMany(each => each.GetMembers())
        .Where(each => SymbolEqualityComparer.Default.Equals(method.ContainingType.FindImplementationForInterfaceMember(each), method));
    if (method.OverriddenMethod is { } overridden) found = found.Append(overridden).Concat(Bases(overridden));
    return found.Where(each => each.Locations[0].IsInSource);
}
