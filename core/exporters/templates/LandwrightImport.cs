// Builds a Landwright world in the open scene. Select its Import.json, then Assets > Landwright > Import World.
using System.IO;
using UnityEditor;
using UnityEngine;
using UnityEngine.Splines;

namespace Landwright
{
    public static class WorldImporter
    {
        const string MenuPath = "Assets/Landwright/Import World";

        [MenuItem(MenuPath, true)]
        static bool CanImport() => Path.GetFileName(AssetDatabase.GetAssetPath(Selection.activeObject)) == "Import.json";

        [MenuItem(MenuPath)]
        public static void Import()
        {
            string path = AssetDatabase.GetAssetPath(Selection.activeObject);
            var world = JsonUtility.FromJson<WorldExport>(File.ReadAllText(path));
            if (world.target != "unity" || string.IsNullOrEmpty(world.level))
            {
                Debug.LogError(path + " has no level for Unity. Export the world again, with the target unity.");
                return;
            }
            world.directory = path.Substring(0, path.LastIndexOf('/') + 1);
            var root = new GameObject("Landwright World").transform;
            var terrains = TerrainBuilder.CreateTerrains(world, root);
            InstanceBuilder.CreateInstances(world, terrains, CreateChild("Instances", root));
            foreach (string file in world.water)
                PrefabUtility.InstantiatePrefab(world.Load<GameObject>(file), root);
            foreach (string file in world.structures)
            {
                var structure = (GameObject)PrefabUtility.InstantiatePrefab(world.Load<GameObject>(file), root);
                foreach (var filter in structure.GetComponentsInChildren<MeshFilter>())
                    filter.gameObject.AddComponent<MeshCollider>().sharedMesh = filter.sharedMesh;
            }
            CreateLevelFeatures(JsonUtility.FromJson<Level>(File.ReadAllText(world.directory + world.level)), root);
            AssetDatabase.SaveAssets();
            Undo.RegisterCreatedObjectUndo(root.gameObject, "Import Landwright World");
        }

        static Transform CreateChild(string name, Transform parent)
        {
            var child = new GameObject(name).transform;
            child.SetParent(parent);
            return child;
        }

        static void CreateLevelFeatures(Level level, Transform root)
        {
            Transform splines = CreateChild("Splines", root), markers = CreateChild("Markers", root);
            foreach (var entry in level.splines)
            {
                var spline = new Spline();
                foreach (var point in entry.points)
                    spline.Add(new BezierKnot(point.position.ToVector()), TangentMode.Linear);
                var widths = spline.GetOrCreateFloatData("Width"); // Indexed by knot.
                for (int index = 0; index < entry.points.Length; index++)
                    widths.Add(index, entry.points[index].width);
                CreateChild(entry.name, splines).gameObject.AddComponent<SplineContainer>().Spline = spline;
            }
            foreach (var marker in level.markers)
                CreateChild(marker.name, markers).position = marker.position.ToVector();
            var start = CreateChild("Player Start", root);
            start.gameObject.tag = "Respawn";
            start.SetPositionAndRotation(
                level.player_start.position.ToVector(), Quaternion.LookRotation(level.player_start.forward.ToVector()));
        }
    }
}
